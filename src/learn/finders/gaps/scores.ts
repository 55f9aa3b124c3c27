/** A gap's impact. */
export const WEIGHT = { blocksAllUse: 3, usersHitIt: 2, fragile: 1.5, polish: 1 };

/** How certain it is that the gap is real. */
export const CONFIDENCE = { seen: 1, strong: 0.7, plausible: 0.5 };
