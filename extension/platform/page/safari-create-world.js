// Empty on purpose. Safari runs it as each page starts, which makes the extension's world. A world that is made
// later gets no extension API if the page has an element with the id `browser`.
