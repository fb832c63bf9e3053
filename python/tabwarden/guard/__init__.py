"""Admits each call: receipts, rights, documents, where a tab has landed, and refusals."""
