// Both JavaScript readers handle float16 if the runtime has Float16Array, which Node 20 does not.
// zarr.js looks for it when it is loaded, so import this first.

import { Float16Array } from "@petamoriken/float16";

Object.assign(globalThis, { Float16Array });
