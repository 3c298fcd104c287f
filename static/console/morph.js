// Makes a live region equal to its fresh copy by changing only what differs. Nodes that stay keep
// their focus, scroll position, open state and typed text.

export function morph(current, fresh) {
  if (current.nodeType !== Node.ELEMENT_NODE) {
    if (current.nodeValue !== fresh.nodeValue) current.nodeValue = fresh.nodeValue;
    return;
  }
  copyAttributes(current, fresh);
  if (current.tagName !== "TEXTAREA") morphChildren(current, fresh);
}

function copyAttributes(current, fresh) {
  const belongsToReader = (name) => name === "open" && current.tagName === "DETAILS";
  for (const name of current.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && !belongsToReader(name)) current.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (current.getAttribute(name) !== value && !belongsToReader(name)) {
      current.setAttribute(name, value);
    }
  }
}

export function morphChildren(current, fresh) {
  const wanted = new Set([...fresh.childNodes].map(idOf));
  const named = new Map();
  for (const child of [...current.childNodes].filter(idOf)) {
    if (wanted.has(idOf(child))) named.set(idOf(child), child);
    else discard(child);
  }

  let cursor = current.firstChild;
  for (const next of [...fresh.childNodes]) {
    const match = idOf(next) ? named.get(idOf(next)) : !idOf(cursor) && cursor;
    if (match?.nodeName !== next.nodeName) {
      current.insertBefore(next, cursor);
      continue;
    }
    // Moving a node would take its focus, so clear the way to it where we can.
    while (cursor !== match && !idOf(cursor)) cursor = discard(cursor);
    if (cursor === match) cursor = cursor.nextSibling;
    else current.insertBefore(match, cursor);
    morph(match, next);
  }
  while (cursor) cursor = discard(cursor);
}

function idOf(node) {
  return node?.getAttribute?.("id") ?? null;
}

// Remove a node and return the one after it. Text that someone is writing is never taken away:
// its form stays, and can no longer be sent.
function discard(node) {
  const following = node.nextSibling;
  const fields = [...(node.querySelectorAll?.("textarea") ?? [])];
  if (fields.some((field) => field.value.trim())) {
    for (const button of node.querySelectorAll("button")) button.disabled = true;
  } else {
    node.remove();
  }
  return following;
}
