// The rules that the browser grades by. tests/widgets/rule_cases.json holds them equal to the server's.

// JavaScript's own `\s` and `trim` disagree with the server about a few control characters.
const SPACE = /[\s\x1c-\x1f\x85]/;

/** `given` is the typed text, or the chosen options. */
export function isCorrect(question, given) {
  if (question.type !== "multiple-choice") return folded(given) === folded(question.correctAnswer);
  const wanted = new Set((question.correctAnswers ?? [question.correctAnswer]).map(tidy));
  const chosen = new Set(given.map(tidy));
  return chosen.size === wanted.size && [...chosen].every((option) => wanted.has(option));
}

/** Without the white space around it, and the byte-order marks that a paste can bring. */
export function trimmed(pasted) {
  const text = pasted.replaceAll("\ufeff", "");
  let [start, end] = [0, text.length];
  while (start < end && SPACE.test(text[start])) start += 1;
  while (end > start && SPACE.test(text[end - 1])) end -= 1;
  return text.slice(start, end);
}

function tidy(text) {
  return trimmed(text).normalize("NFC");
}

function folded(text) {
  const visible = [...tidy(text)].filter((character) => !SPACE.test(character));
  return visible.map(caseFolded).join("");
}

/** Unicode case folding, which JavaScript lacks: ß equals ss and ς equals σ, but ı is not i. */
function caseFolded(character) {
  return character === "ı" ? character : character.toLowerCase().toUpperCase().toLowerCase();
}
