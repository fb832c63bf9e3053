import ace from "ace-builds";

const element = document.querySelector("main").appendChild(document.createElement("div"));
element.style.height = "100%";
const editor = ace.edit(element, { value: "old\ntext" });
window.state = () => editor.getValue();
