// Makes elements. Text is only ever set as text, never as markup.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// showTexts leaves texts that have not changed alone, so that a screen reader does not repeat them.
export function showTexts(parent, tag, texts) {
  if (parent.textContent !== texts.join("")) parent.replaceChildren(...texts.map((text) => element(tag, {}, text)));
}

// showChoices gives a select its options, which are pairs of a value and a text.
export function showChoices(select, choices, chosen) {
  const same = (option, i) => option.value === String(choices[i][0]) && option.textContent === choices[i][1];
  if (select.length !== choices.length || ![...select.options].every(same)) {
    select.replaceChildren();
    for (const [value, text] of choices) select.add(new Option(text, value));
  }
  select.value = chosen;
}

// showTyped shows how typed text was read, once the user has left it.
export function showTyped(input, typed, read) {
  const leave = input.value === typed || (input.value === read && read !== "");
  if (input !== document.activeElement) input.value = read || typed;
  else if (!leave) input.value = typed;
}
