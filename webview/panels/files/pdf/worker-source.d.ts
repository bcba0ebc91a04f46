declare module 'pdfjs-dist/legacy/build/pdf.worker.min.mjs' {
  const source: string;
  export default source;
}
