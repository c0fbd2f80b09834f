import js from "@eslint/js";

export default [
  js.configs.recommended,
  // tsc reports undefined names, and it already knows the browser's.
  { rules: { "no-undef": "off", eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  { files: ["calibad_core/export/templates/*.js"], languageOptions: { sourceType: "script" } },
];
