// What the tables call by name.
window.dashAgGridFunctions = {
  shortNumber(value) {
    if (value === null || value === undefined) return "";
    if (Number.isInteger(value) || Math.abs(value) >= 1000) return value.toFixed(0);
    return Math.abs(value) < 0.001 ? value.toExponential(1) : value.toPrecision(3);
  },
};

window.dashAgGridComponentFunctions = {
  GoButton: ({ value, data }) =>
    Object.keys(data.go).length
      ? React.createElement("button", { className: "cell-link", "data-go": JSON.stringify(data.go) }, value)
      : value,
};

// The component behind `data_table`. It is sent columns, which are much smaller than the rows that the grid takes.
(() => {
  function rowsOf(columns, count) {
    const rows = Array.from({ length: count }, (_, row) => ({ row }));
    for (const [field, { values, codes }] of Object.entries(columns)) {
      rows.forEach((row, i) => (row[field] = (codes ? values[codes[i]] : values[i]) ?? null));
    }
    return rows;
  }

  // The server decides what a cell becomes, so the grid only asks.
  function editable(grid, action) {
    const onCellEditRequest = ({ colDef, data, oldValue, newValue }) => {
      const text = String(newValue ?? "");
      if (text !== String(oldValue ?? "")) exprism.request(action, { column: colDef.headerName, row: data.row, text });
    };
    const options = { readOnlyEdit: true, stopEditingWhenCellsLoseFocus: true, enableCellTextSelection: false, onCellEditRequest };
    return {
      getRowId: "'row-' + params.data.row",
      columnDefs: grid.columnDefs.map((column) => (column.editable ? { ...column, ...asText(column) } : column)),
      dashGridOptions: { ...grid.dashGridOptions, ...options },
    };
  }

  // A column of numbers would turn a slip of the keys into a blank.
  const asText = (column) => (column.cellDataType === "number" ? { cellDataType: false, filter: "agNumberColumnFilter" } : {});

  // The rows that pass a grid's filters, as they are sorted.
  const grids = new WeakMap();
  const gridsOf = (card) => [...card.querySelectorAll(".grid")].flatMap((box) => grids.get(box) ?? []);
  function rowsIn({ id }) {
    const rows = [];
    dash_ag_grid.getApi(id).forEachNodeAfterFilterAndSort(({ data }) => rows.push(data.row));
    return rows;
  }

  exprism.shownGenes = (card) => {
    const grid = gridsOf(card).find(({ genes }) => genes);
    return grid ? rowsIn(grid).map((row) => grid.genes[row]) : null;
  };

  // For a table's export, once its user has sorted or filtered it.
  exprism.shownRows = (card) => {
    const [grid] = gridsOf(card);
    const rows = grid ? rowsIn(grid) : [];
    return grid && (rows.length < grid.count || rows.some((row, i) => row !== i)) ? rows : null;
  };

  let script;
  function hasGrid() {
    if (window.dash_ag_grid) return true;
    // One that failed, as when the server was restarting, is asked for again.
    const onerror = () => setTimeout(() => (script = script.remove()), 2000);
    const { src } = document.getElementById("grid-script").dataset;
    script ??= document.head.appendChild(Object.assign(document.createElement("script"), { src, onerror }));
    return false;
  }

  exprism.Table = ({ grid, columns, count, style, edits, genes }) => {
    const box = React.useRef();
    const own = React.useId();
    const [shown, show] = React.useState(null);
    React.useLayoutEffect(() => {
      const draw = async () => {
        // A grid that is reused for other columns can fail halfway, and ticks or a filter would outlast their rows.
        // One that is edited keeps its place, its filter and the next cell's editor while its samples are the same.
        const fresh = edits ? columns.c0 : grid.defaultColDef.filter && columns;
        const key = JSON.stringify([grid.columnDefs.map(({ minWidth, ...column }) => column), fresh]);
        const props = { id: own, ...grid, key, rowData: rowsOf(columns, count), style: { height: "100%" }, setProps() {} };
        if (edits) Object.assign(props, editable(grid, edits));
        ReactDOM.flushSync(() => show(React.createElement(dash_ag_grid.AgGrid, props)));
        grids.set(box.current, { id: props.id, genes, count });
        await new Promise((resolve) => setTimeout(resolve));
      };
      return exprism.inTurn(box.current, draw, hasGrid);
    }, [columns]);
    return React.createElement("div", { ref: box, className: "grid", style }, shown);
  };
})();
