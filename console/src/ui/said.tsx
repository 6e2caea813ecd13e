/** A message of the director's, which puts commands between backquotes. */
export function Said({ text = "" }: { text?: string }) {
  return <>{text.split(/`([^`\n]+)`/).map((part, at) => (at % 2 ? <code key={at}>{part}</code> : part))}</>;
}
