"""Many machines behind one MCP address, over NATS. See docs/fleet.md.

both sides   names, connection, messages, wire, file_transfer
a node       node, claim, node_sessions, worker
a gateway    gateway, gateway_session, sender, roster
"""

from importlib.util import find_spec

from tabwarden.errors import TabwardenError

if find_spec("nats") is None:
    raise TabwardenError(
        "A fleet needs the NATS client, which is not installed. Install Tabwarden with its extra, `tabwarden[fleet]`."
    )
