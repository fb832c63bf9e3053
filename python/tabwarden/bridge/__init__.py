"""The websocket between the hub and the extension."""
