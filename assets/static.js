// The component behind `framework/static.py`: Dash's components, drawn without its store.
(() => {
  // Dash's own elements check these for scripts.
  const ADDRESSES = ["href", "src", "action", "formAction", "data"];

  // A field keeps what its user has changed until its section is drawn again.
  function Held({ part }) {
    const [kept, keep] = React.useState({});
    const changed = (state) => (state.part === part ? state.props : {});
    const setProps = (props) => keep((state) => ({ part, props: { ...changed(state), ...props } }));
    return element(window[part.namespace][part.type], { ...part.props, ...changed(kept), setProps });
  }

  const idOf = ({ id }) => (typeof id === "object" ? JSON.stringify(id) : id);
  const element = (type, { children, ...props }) => React.createElement(type, { ...props, id: idOf(props) }, drawn(children));

  function drawn(part, place = 0) {
    if (Array.isArray(part)) return part.map(drawn);
    if (!part?.namespace) return part;
    const key = `${idOf(part.props) ?? place} ${part.props.key}`;
    const plain = part.namespace === "dash_html_components" && !ADDRESSES.some((name) => name in part.props);
    return plain ? element(part.type.toLowerCase(), { ...part.props, key }) : React.createElement(Held, { part, key });
  }

  exprism.Static = ({ content }) => drawn(content);
})();
