import { useLayoutEffect, useRef, useState } from 'preact/hooks';

const NEAR_END_PX = 24;

/** Keeps a scroller at its end as it grows, until the user scrolls up. A new `turnId` takes it back there. */
export function useFollow(turnId: string | undefined) {
  const scrollerRef = useRef<HTMLElement>(null);
  const contentRef = useRef<HTMLDivElement>(null);
  const position = useRef({ following: true, top: 0 });
  const [following, setFollowing] = useState(true);

  function follow(wanted: boolean): void {
    position.current.following = wanted;
    setFollowing(wanted);
  }
  function isAtEnd({ scrollTop, scrollHeight, clientHeight }: HTMLElement): boolean {
    return scrollHeight - scrollTop - clientHeight < NEAR_END_PX;
  }
  function pin(): void {
    const scroller = scrollerRef.current;
    if (!scroller) return;
    if (position.current.following) scroller.scrollTop = scroller.scrollHeight;
    else follow(isAtEnd(scroller));
  }
  function resume(): void {
    follow(true);
    pin();
  }
  function onScroll(): void {
    const scroller = scrollerRef.current;
    if (!scroller) return;
    // Growth also leaves the end behind, for a moment; only a move upward is the user's.
    if (isAtEnd(scroller)) follow(true);
    else if (scroller.scrollTop < position.current.top) follow(false);
    position.current.top = scroller.scrollTop;
  }
  /** What the user opens must stay where it is. */
  function onClick({ target }: MouseEvent): void {
    if (target instanceof Element && target.closest('[aria-expanded]')) position.current.following = false;
  }

  useLayoutEffect(() => {
    const observer = new ResizeObserver(pin);
    for (const element of [scrollerRef.current, contentRef.current]) if (element) observer.observe(element);
    return () => observer.disconnect();
  }, []);
  useLayoutEffect(resume, [turnId]);

  return { scrollerRef, contentRef, following, resume, onScroll, onClick };
}
