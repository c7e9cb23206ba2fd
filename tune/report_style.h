#pragma once

#include <string_view>

namespace tensir::tune {

inline constexpr std::string_view report_style = R"css(
:root { color-scheme: light dark; --page: #f5f6f8; --card: #fff; --ink: #1a2230; --soft: #576274; --rule: #e1e5eb;
  --winner: #0b66d0; --default: #c96a00; --other: #8b96a7; --bad: #c62f3e }
@media (prefers-color-scheme: dark) {
  :root { --page: #10141a; --card: #1a2029; --ink: #e7ebf1; --soft: #a2adbd; --rule: #2d3642;
    --winner: #62adff; --default: #f2a541; --other: #748094; --bad: #ff7b86 }
}
* { box-sizing: border-box }
body { margin: 0; background: var(--page); color: var(--ink); font: 15px/1.5 system-ui, sans-serif }
main { max-width: 1180px; margin: auto; padding: 28px 20px 48px; display: grid; gap: 16px;
  grid-template-columns: minmax(0, 1fr) }
h1 { margin: 0; font: 600 28px/1.25 ui-monospace, monospace; overflow-wrap: anywhere }
h2 { margin: 0 0 10px; font-size: 16px }
summary { cursor: pointer } summary h2 { display: inline }
p { margin: 6px 0 0; color: var(--soft); overflow-wrap: anywhere }
section, .figure { background: var(--card); border: 1px solid var(--rule); border-radius: 10px; padding: 16px 18px;
  min-width: 0 }
.warning { border-left: 4px solid var(--bad); white-space: pre-wrap; overflow-wrap: anywhere }
.figures, .pair { display: grid; gap: 16px }
.figures { grid-template-columns: repeat(auto-fit, minmax(160px, 1fr)) }
.figure b { display: block; font-size: 26px; line-height: 1.25 } .figure span { color: var(--soft) }
.figure:first-child b { color: var(--winner) }
@media (min-width: 860px) { .pair { grid-template-columns: 1fr 1fr } .pair.code { grid-template-columns: 2fr 3fr } }
pre { margin: 0; max-height: 560px; overflow: auto; font: 12.5px/1.5 ui-monospace, monospace }
td pre { white-space: pre-wrap; overflow-wrap: anywhere; max-height: 160px }
.scroll { overflow-x: auto }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { padding: 6px 16px 6px 0; text-align: left; vertical-align: baseline; border-top: 1px solid var(--rule) }
th { color: var(--soft); font-weight: 500; white-space: nowrap } td.word { white-space: nowrap }
svg { display: block; width: 100% } svg text { fill: var(--soft); font-size: 12px }
svg polyline, svg path { fill: none } svg circle { fill: var(--mark); stroke: var(--card) }
.winner, .best { --mark: var(--winner) } .default { --mark: var(--default) } .rejected { --mark: var(--bad) }
.candidate, .clipped { --mark: var(--other) } .roof, .cached { --mark: var(--soft) }
svg .grid { stroke: var(--rule) } svg .axis { stroke: var(--other) }
svg polyline, svg .rejected { stroke: var(--mark); stroke-width: 2; stroke-linejoin: round }
svg .cached { stroke-dasharray: 5 4 } svg .clipped { fill: var(--card); stroke: var(--mark) }
svg .winner, svg .default { r: 6px }
.legend { display: flex; flex-wrap: wrap; gap: 2px 16px; margin: 8px 0 0; padding: 0; list-style: none;
  color: var(--soft); font-size: 13px }
.legend i { display: inline-block; width: 10px; height: 10px; margin-right: 6px; border-radius: 5px;
  background: var(--mark) }
.legend .best, .legend .roof, .legend .cached { width: 18px; height: 4px; border-radius: 0; background: none;
  border-top: 2px solid var(--mark) }
.legend .cached { border-top-style: dashed }
.legend .clipped { background: none; border: 1px solid var(--mark) }
.legend .rejected { background: none; color: var(--mark); font: bold 15px/10px sans-serif }
.legend .rejected::before { content: "×" }
.bars { display: grid; grid-template-columns: auto minmax(60px, 1fr) auto; gap: 8px 14px; align-items: center }
.bars i { display: block; height: 16px; border-radius: 3px; background: var(--mark) }
.bars b { font-weight: 500; text-align: right; font-variant-numeric: tabular-nums }
)css";

}  // namespace tensir::tune
