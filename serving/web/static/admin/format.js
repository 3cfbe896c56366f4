const FEATURES = {
  chat: "Chat",
  "validate-answer": "Answer grading",
  "code-check": "Code checks",
  embedding: "Embeddings",
};

export const count = (number) => number.toLocaleString("en");
export const short = (number) =>
  number.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });
export const percent = (share) => share.toLocaleString("en", { style: "percent" });
export const moment = (time) =>
  new Date(time).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });
export const day = (date) =>
  new Date(date).toLocaleDateString("en", { month: "short", day: "numeric", timeZone: "UTC" });
export const featureName = (feature) =>
  FEATURES[feature] ?? feature.replace(/[-_]/g, " ").replace(/^./, (first) => first.toUpperCase());

/** A small amount keeps its first digits, where cents alone would show it as nothing. */
export function dollars(amount) {
  const digits = amount > 0 && amount < 0.1 ? { maximumSignificantDigits: 2 } : {};
  return amount.toLocaleString("en", { style: "currency", currency: "USD", ...digits });
}
