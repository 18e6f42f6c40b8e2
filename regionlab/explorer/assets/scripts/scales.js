// How far each axis runs. Only what is drawn sets the scale.

const HEADROOM = 1.12;
// While a number is dragged the axes hold still, unless the region outgrows them or gets lost.
const GROWTH = 1.3;
const LEAST_FILL = 0.35;

let kept = { key: null, limits: [] };

export const forgetScales = () => (kept = { key: null, limits: [] });

// For each column: its `limit`, and the `fixedTicks` of an axis on which nothing sets a scale.
export function axisScales(points, key) {
  const columns = points[0].map((_, column) => points.map((point) => point[column]));
  const largest = columns.map((values) => values.reduce((most, value) => Math.max(most, value), 0));
  const limits = largest.map((most, column) => {
    const before = kept.key === key ? kept.limits[column] : 0;
    if (!before || most < LEAST_FILL * before) return HEADROOM * most;
    return most > 0.98 * before ? GROWTH * most : before;
  });
  kept = { key, limits };
  return limits.map((limit, column) => ({
    limit: limit || 1,
    fixedTicks: !limit && [[0, "0"], ...(columns[column].includes(null) ? [[1, "∞"]] : [])],
  }));
}
