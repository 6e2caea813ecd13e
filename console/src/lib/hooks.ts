import type { RefObject } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";

export function useWidth(element: RefObject<HTMLElement | null>): number {
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const watched = element.current;
    if (!watched) return;
    setWidth(watched.clientWidth);
    const observer = new ResizeObserver(() => setWidth(watched.clientWidth));
    observer.observe(watched);
    return () => observer.disconnect();
  }, [element]);
  return width;
}

const SCROLL_STEP = 144;
const MARGIN = 2 * SCROLL_STEP;

/** The stretch of a scrolling element that must be drawn, in pixels. It moves in steps, so most frames draw nothing. */
export function useDrawnStretch(element: RefObject<HTMLElement | null>): [from: number, to: number] {
  const [top, setTop] = useState(0);
  const [height, setHeight] = useState(innerHeight);
  useLayoutEffect(() => {
    const scroller = element.current;
    if (!scroller) return;
    const measure = () => {
      setTop(Math.floor(scroller.scrollTop / SCROLL_STEP) * SCROLL_STEP);
      setHeight(scroller.clientHeight);
    };
    const observer = new ResizeObserver(measure);
    observer.observe(scroller);
    scroller.addEventListener("scroll", measure, { passive: true });
    return () => {
      observer.disconnect();
      scroller.removeEventListener("scroll", measure);
    };
  }, [element]);
  return [Math.max(0, top - MARGIN), top + height + MARGIN];
}

export function useNow(): number {
  const [now, setNow] = useState(Date.now());
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  return now;
}

/** When the chosen item changes, or `again` does, brings it to the middle of the view unless it is in view already. */
export function useInView(
  element: RefObject<HTMLElement | null>,
  chosen: string | undefined,
  locate: () => { top: number; height: number } | undefined,
  again?: number,
): void {
  useLayoutEffect(() => {
    const scroller = element.current;
    const item = chosen === undefined ? undefined : locate();
    if (!scroller || !item) return;
    const { scrollTop, clientHeight } = scroller;
    if (item.top + item.height > scrollTop && item.top < scrollTop + clientHeight) return;
    scroller.scrollTop = item.top - (clientHeight - item.height) / 2;
    // eslint-disable-next-line react-hooks/exhaustive-deps -- New data must not undo the reader's scrolling.
  }, [chosen, again]);
}
