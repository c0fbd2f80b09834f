/** The dark twin of each light colour. */
export const DARK: Record<string, string>;
