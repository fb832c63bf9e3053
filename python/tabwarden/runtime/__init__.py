"""Dispatches tool calls, locally or to a fleet, and records them in the audit log and the metrics."""
