/** The argument that makes the program of jobs compare Salt's dry run with Muster's. */
export const COMPARISON_ROLE = 'comparison';
