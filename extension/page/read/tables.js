// Lays a table out as a grid, whether it is made of table tags or of ARIA roles.
var tables = (() => {
  const MAX_COLUMNS = 200;
  const TABLE = "table, [role=table], [role=grid], [role=treegrid]";
  const ROW = "tr, [role=row]";
  const CELL = "td, th, [role=cell], [role=gridcell], [role=columnheader], [role=rowheader]";

  /** A row's sort key. <thead> is rendered first and <tfoot> last, wherever they are in the markup. @param {Element} row */
  const rankOf = (row) => Number(row.matches("tfoot > *")) - Number(row.matches("thead > *"));

  /** @param {Element} cell @param {"colSpan" | "rowSpan"} way */
  function spanOf(cell, way) {
    const declared = parseInt(cell.getAttribute(`aria-${way.toLowerCase()}`) ?? "");
    return /** @type {HTMLTableCellElement} */ (cell)[way] ?? (declared > 0 ? declared : 1);
  }

  /**
   * A table's rows and their cells. A spanning cell is repeated in each slot that it covers, and a row may have gaps.
   * @param {Element} table @returns {{row: Element, cells: Element[]}[]}
   */
  function gridOf(table) {
    const isShown = dom.isRendered(table);
    /** @param {Element} part */
    const counts = (part) => part.closest(TABLE) === table && !(isShown && getComputedStyle(part).display === "none");
    const grid = [...table.querySelectorAll(ROW)]
      .filter((row) => counts(row) && !(isShown && getComputedStyle(row.parentElement ?? row).display === "none"))
      .sort((one, other) => rankOf(one) - rankOf(other))
      .map((row) => ({ row, cells: /** @type {Element[]} */ ([]) }));
    for (const [top, { row, cells }] of grid.entries()) {
      let left = 0;
      for (const cell of [...row.querySelectorAll(CELL)].filter(counts)) {
        while (cells[left]) left++;
        const right = Math.min(left + spanOf(cell, "colSpan"), MAX_COLUMNS);
        const height = spanOf(cell, "rowSpan");
        for (const below of grid.slice(top, height ? top + height : undefined)) {
          // A span ends with its section.
          if (row.localName === "tr" && below.row.parentNode !== row.parentNode) break;
          for (let column = left; column < right; column++) below.cells[column] = cell;
        }
      }
    }
    return grid;
  }

  /** Each cell of a grid's row once, with the columns that it takes. A gap has no cell. @param {Element[]} cells */
  function runsOf(cells) {
    /** @type {{cell: Element | undefined, columns: number}[]} */
    const runs = [];
    for (const cell of cells) {
      const last = runs.at(-1);
      if (cell && last?.cell === cell) last.columns++;
      else runs.push({ cell, columns: 1 });
    }
    return runs;
  }

  return { TABLE, ROW, gridOf, runsOf };
})();
