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
  function pin(): void {
    const scroller = scrollerRef.current;
    if (scroller && position.current.following) scroller.scrollTop = scroller.scrollHeight;
  }
  function resume(): void {
    follow(true);
    pin();
  }
  function onScroll(): void {
    if (!scrollerRef.current) return;
    const { scrollTop, scrollHeight, clientHeight } = scrollerRef.current;
    // Growth also leaves the end behind, for a moment; only a move upward is the user's.
    if (scrollHeight - scrollTop - clientHeight < NEAR_END_PX) follow(true);
    else if (scrollTop < position.current.top) follow(false);
    position.current.top = scrollTop;
  }

  useLayoutEffect(() => {
    const observer = new ResizeObserver(pin);
    for (const element of [scrollerRef.current, contentRef.current]) if (element) observer.observe(element);
    return () => observer.disconnect();
  }, []);
  useLayoutEffect(resume, [turnId]);

  return { scrollerRef, contentRef, following, resume, onScroll };
}
