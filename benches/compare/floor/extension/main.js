addEventListener("call", ({ detail }) => dispatchEvent(new CustomEvent("answer", { detail: String(eval(detail)) })));
