import { createHash, timingSafeEqual } from 'node:crypto';

export function sha256(text: string): Buffer {
  return createHash('sha256').update(text).digest();
}

export function isSameSecret(given: string, known: string): boolean {
  return timingSafeEqual(sha256(given), sha256(known));
}
