import { expect, test } from "vitest";
import { page, pageParts } from "./address";

test.each(["42_[8-99%4]", "42+1", "a/b?c#d", "<b>&amp;"])("%s stays one part, and one value, of an address", (text) => {
  const url = new URL(page(["jobs", text], { q: text, absent: undefined }), "http://localhost");
  expect(pageParts(url.pathname)).toEqual(["jobs", text]);
  expect([...url.searchParams]).toEqual([["q", text]]);
});
