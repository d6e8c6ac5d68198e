// What the tables call by name.
window.dashAgGridFunctions = {
  shortNumber(value) {
    if (value === null || value === undefined) return "";
    if (Number.isInteger(value) || Math.abs(value) >= 1000) return value.toFixed(0);
    return Math.abs(value) < 0.001 ? value.toExponential(1) : value.toPrecision(3);
  },
};

window.dashAgGridComponentFunctions = {
  GoButton: ({ value, data }) => React.createElement("button", { className: "cell-link", "data-go": data.go }, value),
};
