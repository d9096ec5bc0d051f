"""The guard: a crawl that collapses must not replace a good sitemap."""

from collections import Counter

_LEAST_LOSS = 10


def is_too_great(dropped: int, published: int, max_loss_percent: float) -> bool:
    """A few URLs are a large share of a small site, so there it takes more than half."""
    share = 100 * dropped / published if published else 0
    return share > max_loss_percent and (dropped >= _LEAST_LOSS or share > 50)


def refusal(reasons: Counter[str], examples: dict[str, str], published: int) -> str:
    dropped = reasons.total()
    lines = [f"Not published: {dropped:,} of the {published:,} published URLs ({dropped / published:.0%}) would go."]
    for reason, count in reasons.most_common():
        lines.append(f"  {count:,} {reason}" + (f", such as {examples[reason]}" if reason in examples else ""))
    lines.append("The sitemap is unchanged. If the loss is meant, run again with --force, or raise --max-loss.")
    return "\n".join(lines)
