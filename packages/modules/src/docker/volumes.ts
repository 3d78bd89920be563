import { t } from '@muster/values';
import { type ActingEngine, type JsonObject, route } from './engine.ts';
import { pairs } from './forms.ts';

export const volumeParameters = {
  name: t.text,
  driver: t.text.optional(),
  driver_opts: pairs('=').unlisted().optional(),
};

export const volumePath = (name: string): string => route`/volumes/${name}`;

export function createVolume(
  engine: ActingEngine,
  Name: string,
  Driver?: string,
  DriverOpts?: JsonObject,
): Promise<JsonObject> {
  return engine.post('/volumes/create', { body: { Name, Driver, DriverOpts } });
}
