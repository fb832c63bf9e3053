// Tells all page scripts to undo their changes, when a tab is handed back to the user.
window.dispatchEvent(new Event("tabwarden:unheld"));
