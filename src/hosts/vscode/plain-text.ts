export { plainText } from '../../core/text/plain-text.ts';
