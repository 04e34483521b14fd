// Turns the files that a user gives into a LoadRig.
import { messageOf } from "./client";
import type { LoadRig } from "./messages";

const RIG_FILE = /\.(urdf|xacro|xml|mjcf|gltf|glb|bvh)$/i;
const SETUP_FILE = /\.setup\.json$/i;
const NOT_NEEDED = /\.(png|jpe?g|webp|ktx2|stl|obj|dae|mtl)$/i;

function base64Of(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => {
      resolve((reader.result as string).split("base64,")[1] ?? "");
    };
    reader.onerror = () => {
      reject(new Error(`${file.name} cannot be read. If it is a folder, drop its files.`));
    };
    reader.readAsDataURL(file);
  });
}

/** Windows tools may save UTF-16, which begins with a byte order mark. */
async function textOf(file: File): Promise<string> {
  const bytes = new Uint8Array(await file.arrayBuffer());
  const encoding = { 0xff: "utf-16le", 0xfe: "utf-16be" }[bytes[0] ?? 0] ?? "utf-8";
  return new TextDecoder(encoding).decode(bytes);
}

/** `literal` is JSON, with its quotes. What cannot be decoded is left for the daemon to judge. */
function pathOfUri(literal: string): string {
  let path = literal;
  try {
    path = JSON.parse(literal) as string;
    return decodeURIComponent(path);
  } catch {
    return path;
  }
}

const ENTITIES = new Map(Object.entries({ amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" }));

function pathOfAttribute(value: string): string {
  return value.replace(
    /&(?:#(\d{1,6}|x[\da-f]{1,5})|(\w+));/gi,
    (whole, code?: string, name?: string) =>
      code ? String.fromCodePoint(Number(`0${code}`)) : (ENTITIES.get(name ?? "") ?? whole),
  );
}

/** The paths of a glTF's buffers, and of an MJCF's includes. */
async function referencesIn(file: File): Promise<string[]> {
  const text = RIG_FILE.test(file.name) ? await textOf(file) : "";
  const uris = text.matchAll(/"uri"\s*:\s*("(?!data:)[^"]*")/g);
  const includes = text.matchAll(/<include\s+file\s*=\s*(["'])(.*?)\1/g);
  return [
    ...Array.from(uris, ([, uri = ""]) => pathOfUri(uri)),
    ...Array.from(includes, ([, , value = ""]) => pathOfAttribute(value)),
  ];
}

async function readSetup(file: File): Promise<unknown> {
  try {
    // 1e999 would be sent as null, and so ignored.
    return JSON.parse(await textOf(file), (_, value: unknown) =>
      value === Infinity || value === -Infinity ? String(value) : value,
    );
  } catch (error) {
    throw new Error(`${file.name} is not JSON: ${messageOf(error)}`);
  }
}

/** Takes one rig, with its setup and the files that it refers to. */
export async function readUpload(
  given: File[],
  maxBytes: number,
): Promise<{ name: string; upload: LoadRig }> {
  const setups = given.filter(({ name }) => SETUP_FILE.test(name));
  const files = given.filter((file) => !setups.includes(file) && !NOT_NEEDED.test(file.name));
  if (files.reduce((sum, { size }) => sum + size, 0) > maxBytes)
    throw new Error(`That is more than the ${maxBytes} bytes that the daemon takes for a rig.`);

  // A browser gives only a file's name, so its path comes from whatever refers to it.
  const references = files.length > 1 ? (await Promise.all(files.map(referencesIn))).flat() : [];
  const pathOf = ({ name }: File): string | undefined =>
    references.find((path) => `/${path}`.endsWith(`/${name}`));
  const rigs = files.filter(
    (file) => files.length === 1 || (RIG_FILE.test(file.name) && !pathOf(file)),
  );
  const [rig] = rigs;
  if (!rig) throw new Error("There is no rig here. Give a URDF, MJCF, glTF, GLB or BVH file.");
  for (const several of [rigs, setups])
    if (several.length > 1)
      throw new Error(`Give only one of ${several.map(({ name }) => name).join(", ")}.`);

  const others = files
    .filter((file) => file !== rig)
    .map(async (file) => ({ name: pathOf(file) ?? file.name, content: await base64Of(file) }));
  const [content, companions, setup] = await Promise.all([
    base64Of(rig),
    Promise.all(others),
    setups[0] && readSetup(setups[0]),
  ]);
  return { name: rig.name, upload: { content, files: companions, setup } };
}
