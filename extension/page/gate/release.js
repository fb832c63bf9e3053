// Ends what page/main/patching.js and presence.js have changed. It runs once, as a tab goes back to the user.
for (const type of ["tabwarden:release", "tabwarden:unheld"]) window.dispatchEvent(new Event(type));
