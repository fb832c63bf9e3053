// Ends what page/main/patching.js has changed. It runs once, as a tab goes back to the user.
window.dispatchEvent(new Event("tabwarden:release"));
