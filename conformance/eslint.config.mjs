import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["stores/", "runner/"] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" },
  },
  { files: ["matrix/page/*"], languageOptions: { globals: globals.browser } },
];
