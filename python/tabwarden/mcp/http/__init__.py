"""Streamable HTTP for a hub or a gateway. `settings` binds the port and imports little; `app.serving` serves it."""
