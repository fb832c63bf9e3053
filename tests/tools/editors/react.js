import { createElement as h, useState } from "react";
import { createRoot } from "react-dom/client";
import Select from "react-select";

const FRUIT = [
  { label: "Apple", value: "a" },
  {
    label: "Stone fruit",
    options: [
      { label: "Plum", value: "p" },
      { label: "Peach", value: "e", isDisabled: true },
    ],
  },
];

function Form() {
  const [state, setState] = useState({ name: "old", upper: "", agreed: false, size: "s", fruit: null, renders: 0 });
  const set = (change) => setState((before) => ({ ...before, ...change }));
  window.state = () => state;
  return h(
    "form",
    { action: "/react-form" },
    h("input", {
      id: "name",
      name: "name",
      value: state.name,
      onChange: (e) => set({ name: e.target.value }),
      onBlur: () => set({ touched: true }),
    }),
    h("output", { id: "echo" }, state.name),
    h("input", { id: "upper", value: state.upper, onChange: (e) => set({ upper: e.target.value.toUpperCase() }) }),
    h("input", { id: "frozen", value: "ice", onChange() {} }),
    h("input", {
      id: "agreed",
      type: "checkbox",
      checked: state.agreed,
      onChange: (e) => set({ agreed: e.target.checked }),
    }),
    h(
      "select",
      { id: "size", value: state.size, onChange: (e) => set({ size: e.target.value }) },
      h("option", null, "s"),
      h("option", null, "m"),
    ),
    h(Select, { id: "fruit", options: FRUIT, value: state.fruit, onChange: (fruit) => set({ fruit }) }),
    h("button", { type: "button", onClick: () => set({ renders: state.renders + 1 }) }, "Render"),
    h("button", null, "Send"),
  );
}

createRoot(document.querySelector("main")).render(h(Form));
