// The numbers on axes. Every other number is written by the server.

export const decimalMark = () => document.getElementById("page").dataset.decimal;

export function tickText(value, isPercent) {
  const number = Number((value * (isPercent ? 100 : 1)).toPrecision(12));
  const size = Math.abs(number);
  const text =
    size && (size < 1e-3 || size >= 1e6) ? number.toExponential().replace("+", "") : String(number);
  return text.replace(".", decimalMark()).replace("-", "−") + (isPercent ? "%" : "");
}

/** About `count` round values between two ends. */
export function ticks([low, high], isLog, count) {
  if (isLog && high > 20 * low) {
    const powers = ticks(
      [Math.log10(low), Math.log10(high)],
      false,
      Math.min(count, Math.log10(high / low)),
    );
    const decades = powers.filter(Number.isInteger).map((power) => 10 ** power);
    if (decades.length > 1) return decades;
    const first = 10 ** Math.floor(Math.log10(low));
    return [2, 5, 10, 20, 50, 100].map((x) => x * first).filter((x) => low <= x && x <= high);
  }
  const rough = (high - low) / count;
  if (!(rough > 0)) return [low];
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((factor) => factor * unit >= 0.8 * rough);
  const first = Math.ceil(low / step - 1e-9);
  return Array.from(
    { length: Math.floor(high / step + 1e-9) - first + 1 },
    (_, i) => (first + i) * step,
  );
}

/** How far along a range a value lies, from 0 to 1. */
export function shareOf(value, [low, high], isLog) {
  const scale = isLog ? (x) => Math.log(Math.max(x, low / 1e6)) : Number;
  return (scale(value) - scale(low)) / (scale(high) - scale(low) || 1);
}

/** The inverse of `shareOf`, rounded to the digits that a pointer can tell apart. */
export function roundValueAt(share, [low, high], isLog) {
  const value = isLog ? low * (high / low) ** share : low + share * (high - low);
  const size = Math.abs(value) / (isLog ? value : high - low) || 1;
  const digits = 3 + Math.max(0, Math.floor(Math.log10(size)) + 1);
  return share % 1 ? Number(value.toPrecision(Math.min(digits, 15))) : [low, high][share];
}
