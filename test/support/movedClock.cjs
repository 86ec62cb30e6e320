// Loaded into each gateway process that a test starts, so that the product needs no switch for it.
const { readFileSync } = process.getBuiltinModule('node:fs');

const moved = () => JSON.parse(readFileSync(process.env.HERMES_TEST_CLOCK, 'utf8'));
const realWall = Date.now;
const realMonotonic = performance.now.bind(performance);
Date.now = () => realWall() + moved().wall;
performance.now = () => realMonotonic() + moved().monotonic;
