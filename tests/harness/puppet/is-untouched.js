// Whether the page script has never been in this document.
typeof warden === "undefined";
