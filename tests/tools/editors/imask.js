import IMask from "imask";

const field = document.querySelector("main").appendChild(document.createElement("input"));
const mask = IMask(field, { mask: "+{1} (000) 000-0000" });
window.state = () => mask.unmaskedValue;
