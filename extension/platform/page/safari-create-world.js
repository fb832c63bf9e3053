// Empty on purpose. Safari runs it as each page starts, which creates the extension's isolated world. A world that is
// created later gets no extension API if the page has an element with the id `browser`.
