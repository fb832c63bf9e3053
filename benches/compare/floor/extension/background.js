const settings = fetch("settings.json").then((response) => response.json());
settings.then(({ url }) => chrome.tabs.create({ url, active: false }));

chrome.runtime.onConnect.addListener(async (page) => {
  const socket = new WebSocket(`ws://127.0.0.1:${(await settings).port}`);
  socket.onmessage = ({ data }) => page.postMessage(data);
  page.onMessage.addListener((result) => socket.send(result));
});
