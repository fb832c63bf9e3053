const port = chrome.runtime.connect();
port.onMessage.addListener((detail) => dispatchEvent(new CustomEvent("call", { detail })));
addEventListener("answer", ({ detail }) => port.postMessage(detail));
