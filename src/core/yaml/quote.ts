/** A JSON scalar as YAML reads it back. YAML takes JSON's escapes, but refuses a few more characters, or reads them as line breaks. */
export const yamlScalar = (value: string | number | boolean | null): string =>
  JSON.stringify(value).replace(
    /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g,
    (raw) => `\\u${raw.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
