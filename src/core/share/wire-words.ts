/**
 * The fields that our readers of APIs go by. This is an allow-list: any other field, its name included, is content.
 * Names are in lower case and without underscores, since Google's APIs take either spelling.
 */

export type Role =
  /** Content where it is a string, and more of the API's fields where it is not. */
  | 'text'
  /** As `text`, but a number in it is a setting or a count. */
  | 'part'
  /** One of the API's own words, such as a role or a type. */
  | 'word'
  | 'id'
  | 'model'
  | 'name'
  | 'usage'
  | 'schema'
  | 'data'
  | 'file'
  | 'sealed';

const FIELDS: Record<Role, string> = {
  text: `text content refusal thinking reasoning reasoningcontent summary instructions system systeminstruction prompt
    suffix inputtext inputimage inputs title description delta partialjson error errors message detail url uri fileuri
    fileurl imageurl videourl audiourl documenturl output outputs response result input value source finishmessage user
    safetyidentifier promptcachekey stringvalue jsonpath context embedding embeddings embeddingsbytype values metadata
    websearchqueries imagesearchqueries retrievalqueries serverlabel transcript`,
  part: `messages contents parts tools functions function custom toolcalls toolcallchunks functioncall functionresponse
    functiondeclarations partialargs nullvalue thought choices candidates index outputindex contentindex summaryindex
    contentblockindex contentblock contentblockstart contentblockdelta contentblockstop messagestart messagestop start
    item items part step steps interaction request requests instances predictions statistics chunk call settings raw
    stream streamoptions includeusage background done store created temperature topp topk n maxtokens numpredict options
    generationconfig inferenceconfig thinkingconfig thinkingbudget includethoughts additionalmodelrequestfields
    outputconfig outputformat responseformat jsonschema strict toolconfig toolspec systemtool tool any auto tooluse
    toolresult toolcall functioncallingconfig paralleltoolcalls disableparalleltooluse deferloading cachecontrol
    cachepoint cachemark ttlseconds promptcachebreakpoint promptcacheoptions iserror opaque hosted inlinedata filedata
    image video audio document file inputaudio s3location guardcontent citationscontent searchresult reasoningtext
    reasoningdetails annotations executedtools executablecode codeexecutionresult groundingmetadata promptfeedback
    googlesearch urlcontext codeexecution incompletedetails action actions operation environment xgroq trace
    promptrouter mcpservers websearchoptions advisors ranhostedtools statedusd lastpassinput sizebytes width height
    pages responsemetadata additionalkwargs meta results details`,
  word: `type role object status eventtype finish finishreason stopreason donereason blockreason reason servicetier speed
    effort reasoningeffort verbosity thinkinglevel mode toolchoice ttl promptcacheretention execution format mimetype
    mediatype responsemimetype resolution mediaresolution anthropicversion label createdat modifiedat phase`,
  id: `id callid toolcallid tooluseid itemid responseid interactionid previousresponseid previousinteractionid fileid
    conversation cachedcontent continuationtoken fingerprint`,
  model: 'model modelid modelname modelversion invokedmodelid agent',
  name: 'name toolname',
  usage: 'usage totalusage usagemetadata billedunits timings feeuses',
  schema: 'parameters inputschema parametersjsonschema schema responseschema responsejsonschema',
  data: 'arguments args json numbervalue boolvalue',
  file: 'data bytes images b64json partialimageb64',
  sealed: 'signature thoughtsignature encryptedcontent encryptedindex encryptedstdout redactedcontent',
};

const wordsOf = (list: string) => new Set(list.split(/\s+/));
const ROLES = new Map(
  Object.entries(FIELDS).flatMap(([role, names]) => [...wordsOf(names)].map((name) => [name, role as Role] as const)),
);

export const plainKey = (key: string): string => key.toLowerCase().replaceAll('_', '');

export function roleOf(key: string, value: unknown): Role | undefined {
  const isCount = typeof value === 'number' && /^[a-z_]{0,40}(?:tokens|count|duration|tokens_predicted)$/i.test(key);
  return ROLES.get(plainKey(key)) ?? (isCount ? 'part' : undefined);
}

/** As the value of a field whose role is `word`, or anywhere in a report of usage. */
export const WORD = /^[\w.:+*/-]{0,80}$/;

/** A user's own JSON has these fields too, so their values are kept only where they are made of `API_WORDS`. */
export const COMMON_FIELD = /^(?:type|role|object|status|reason|mode|format|label|phase)$/;
export const API_WORDS = wordsOf(
  ` action added advisor ai aimessagechunk adaptive annotation answer any apply approximate arguments assistant audio auto
  base64 bash block bm25 budget call cancelled chat chunk citation citations click clock code commentary compact compaction
  completed completion computer container content context continuation create created csv custom default delete delta
  developer direct disabled doc document docx done edit editor embedding enabled encrypted end ephemeral error exceeded exec
  execution explicit failed fetch file filter final find flex function generation gif google html human idle image implicit in
  incomplete input interpreter item jpeg json list local location max mcp md message metadata model mp3 mp4 namespace none
  media object open other output page part partial patch pdf ping png preview priority pro progress queued read reasoning redacted
  reference refusal regex request required requires reserved response result results schema screenshot search searching
  server shell signature standard start stop success summary system text thinking thought tokens tool txt update url use user
  video wav web webp`,
);

/** The fields within which `model` names the model that is priced. The empty one is the body itself. */
export const MODEL_HOLDERS = wordsOf(
  ' message response interaction request requests advisors promptrouter responsemetadata tools',
);

/** The fields within which `name` is a tool's. Elsewhere it may be a person's. */
export const TOOL_HOLDERS = wordsOf(
  `tools tool function functions custom call raw toolcalls toolcallchunks toolchoice functioncall functionresponse
  functiondeclarations tooluse toolspec systemtool`,
);

export const SCHEMA_WORDS = wordsOf(
  `type properties items required description enum anyOf oneOf allOf additionalProperties $defs definitions $ref title
  default format nullable json`,
);
export const SCHEMA_TYPE = /^(?:object|array|string|number|integer|boolean|null)$/i;
