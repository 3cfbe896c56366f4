// Builds DOM nodes. Strings only ever become text nodes, so no input can turn into markup.

/**
 * `on...` attributes are listeners and `true` is an attribute without a value.
 * Attributes and children that are null, undefined or false are left out; children may be nested arrays.
 */
export function el(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (isAbsent(value)) continue;
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value === true ? "" : value);
  }
  return fill(node, children);
}

/** Replaces the node's children, taking them as `el` does. */
export function fill(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (!isAbsent(child)) node.append(child);
  }
  return node;
}

function isAbsent(value) {
  return value === null || value === undefined || value === false;
}
