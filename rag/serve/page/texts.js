// Each text in Korean, then English.
const TEXTS = {
  ask: ["질문", "Ask"],
  documents: ["문서", "Documents"],
  check: ["답변 검사", "Check"],
  checkTitle: ["다른 곳에서 쓴 답변을 문서와 대조합니다", "Check a reply against the documents"],
  reply: ["챗봇이나 상담원의 답변을 붙여 넣으세요", "Paste a chatbot's or a colleague's reply"],
  runCheck: ["검사", "Check"],
  checking: ["문장마다 근거를 찾는 중… 처음에는 모델을 내려받느라 몇 분 걸릴 수 있습니다.", "Finding each sentence's source… The first check downloads a model, which may take minutes."],
  confirmedOf: ["근거가 확인된 문장: {0} (인사말 제외)", "Sentences confirmed: {0} (courtesies aside)"],
  onlyCourtesies: ["인사말뿐이라 확인할 문장이 없습니다.", "There are only courtesies; nothing to check."],
  supported: ["✓ 근거 있음", "✓ Supported"],
  disagrees: ["✗ 문서와 다름", "✗ Disagrees"],
  related: ["? 관련 조항만 찾음 (확인 안 됨)", "? Related, not confirmed"],
  no_source: ["? 근거 없음", "? No source"],
  unchecked: ["~ 수치만 확인됨, 뜻은 확인 못 함", "~ Figures match; meaning not checked"],
  condition: ["원문의 조건: “{0}”", "Condition in the source: “{0}”"],
  otherLanguage: ["English", "한국어"],
  theme: ["밝은 화면과 어두운 화면 전환", "Switch between light and dark"],
  welcome: ["문서에 무엇이든 물어보세요", "Ask your documents"],
  promise: ["모든 답에는 근거가 붙습니다. 근거를 누르면 원문의 그 문장이 보입니다.", "Every answer comes with its source. Open one to see the sentence on the page."],
  holdings: ["문서 {0}개가 색인되어 있습니다", "Indexed documents: {0}"],
  nothingYet: ["아직 문서가 없습니다. 문서를 추가해 주세요.", "There are no documents yet. Add some first."],
  question: ["질문을 입력하세요", "Type a question"],
  send: ["묻기", "Ask"],
  asOf: ["기준일", "As of"],
  clear: ["새 대화", "New conversation"],
  remote: ["질문과 검색된 문단이 {0} 모델로 전송됩니다.", "Questions and passages are sent to {0}."],
  working: ["답을 찾는 중…", "Looking for the answer…"],
  search: ["검색: {0}", "Searching: {0}"],
  read_page: ["쪽 읽기: {0}", "Reading: {0}"],
  read_clause: ["조항 읽기: {0}", "Reading: {0}"],
  outline: ["목차 확인: {0}", "Reading the outline: {0}"],
  list_documents: ["문서 목록 확인 {0}", "Listing documents {0}"],
  answered: ["✓ 근거 확인됨", "✓ Citations checked"],
  partial: ["일부만 답변", "Partly answered"],
  not_found: ["문서에서 찾지 못함", "Not found in the documents"],
  likely: ["? 확실하지 않음", "? Not sure"],
  likelyPart: ["그 부분은 확실하지 않습니다. 아래 조항을 읽어 보세요.", "I am not sure of that part. Please read these clauses."],
  inItsClause: ["조항 전체에서 보기", "In its clause"],
  choices: ["어느 경우인가요?", "Which is your case?"],
  alsoSearched: ["함께 검색한 말: {0}", "Also searched: {0}"],
  incomplete: ["답을 마치지 못함", "Could not finish"],
  dropped: ["검증을 통과하지 못한 문장 {0}개를 뺐습니다.", "{0} statement(s) failed verification and were left out."],
  nearest: ["가장 가까운 쪽 (근거 아님)", "Nearest pages (not evidence)"],
  writtenBy: ["작성: {0}", "Written by: {0}"],
  quoteModel: ["원문 인용 (언어 모델 없음)", "quoting (no language model)"],
  copy: ["근거와 함께 복사", "Copy with sources"],
  copyLink: ["링크 복사", "Copy link"],
  copied: ["복사했습니다", "Copied"],
  notCopied: ["복사하지 못했습니다", "Could not copy"],
  source: ["근거 {0}", "Source {0}"],
  page: ["{0}쪽", "p. {0}"],
  printed: ["인쇄 쪽수 {0}", "printed {0}"],
  effective: ["{0} 시행", "effective {0}"],
  notInForce: ["기준일에 효력 없음", "not in force"],
  ocr: ["OCR로 읽은 쪽이라 글자가 틀릴 수 있습니다.", "This page was read by OCR and may be misread."],
  changed: ["색인한 뒤 파일이 바뀌었거나 없어져, 색인에 남은 내용을 보여 드립니다.", "The file has changed or gone since indexing; this is its indexed text."],
  quoteAbsent: ["링크의 인용문이 이 쪽에 없습니다. 문서가 바뀌었을 수 있습니다.", "The linked quote is not on this page. The document may have changed."],
  loading: ["불러오는 중…", "Loading…"],
  previous: ["이전 쪽", "Previous page"],
  next: ["다음 쪽", "Next page"],
  zoom: ["확대", "Zoom"],
  close: ["닫기", "Close"],
  retry: ["다시 시도", "Try again"],
  unreachable: ["서버에 연결할 수 없습니다.", "The server cannot be reached."],
  drop: ["PDF, HWP, Word, Excel, PowerPoint, CSV, HTML, 텍스트, 그림 파일을 여기에 끌어다 놓으세요.", "Drop PDF, HWP, Word, Excel, PowerPoint, CSV, HTML, text or picture files here."],
  choose: ["파일 선택", "Choose files"],
  waiting: ["대기 중", "Waiting"],
  uploading: ["올리는 중", "Uploading"],
  reading: ["읽는 중", "Reading"],
  embedding: ["색인하는 중", "Indexing"],
  added: ["{0} 추가됨", "Added {0}"],
  replace: ["{0}이(가) 이미 있습니다. 그래도 올릴까요? 전에 올린 파일이면 바뀝니다.", "{0} is already here. Upload anyway? An earlier upload is replaced."],
  remove: ["제거", "Remove"],
  confirmRemove: ["{0}을(를) 색인에서 제거할까요? 여기서 올린 파일은 삭제됩니다.", "Remove {0} from the index? If it was uploaded here, it is deleted."],
  pages: ["{0}쪽", "{0} pages"],
  ocrPages: ["OCR {0}쪽", "{0} by OCR"],
  unread: ["다 읽지 못한 쪽: {0}", "Pages not read in full: {0}"],
  supersededBy: ["{0}(으)로 대체됨", "superseded by {0}"],
  sameAs: ["{0}와(과) 같은 파일", "same as {0}"],
  current: ["사용 중", "In use"],
  superseded: ["이전 판", "Superseded"],
  upcoming: ["시행 전", "Upcoming"],
  draft: ["초안", "Draft"],
  repealed: ["폐지", "Repealed"],
  lapsed: ["! 기준일에 효력 없는 내용", "! Not in force on this day"],
  slide: ["슬라이드 {0}", "slide {0}"],
  pairTitle: ["두 문서 비교·연결", "Compare or link two documents"],
  olderFile: ["이전 판", "Old edition"],
  newerFile: ["새 판", "New edition"],
  compare: ["비교", "Compare"],
  stateReplacement: ["새 판이 이전 판을 대체함", "The new one replaces the old"],
  undoReplacement: ["대체 취소", "Undo the replacement"],
  saved: ["저장했습니다", "Saved"],
  whatChanged: ["바뀐 내용", "What changed"],
  changeCount: ["바뀐 조항 {0}개", "Clauses that differ: {0}"],
  noChanges: ["바뀐 조항이 없습니다.", "No clause changed."],
  diffTable: ["신구조문대비표", "Comparison table"],
  front: ["머리말", "Front matter"],
  "diff.added": ["신설", "added"],
  "diff.removed": ["삭제", "removed"],
  "diff.changed": ["변경", "changed"],
  "diff.moved": ["번호 이동", "renumbered"],
  skipped: ["건너뜀", "Skipped"],
  duplicate: ["중복", "Duplicate"],
  token: ["접속 토큰을 입력하세요.", "Enter the access token."],
  adminToken: ["문서를 바꾸려면 관리자 토큰이 필요합니다.", "Changing documents needs the admin token."],
  ok: ["확인", "OK"],
  cancel: ["취소", "Cancel"],
};

let language = localStorage.language ?? (navigator.language.startsWith("ko") ? "ko" : "en");

export function t(name, value = "") {
  return (TEXTS[name]?.[language === "ko" ? 0 : 1] ?? `${name}: {0}`).replace("{0}", () => value);
}

export const pageOf = ({ file, page }) => page && t(/\.(pptx?|odp)$/i.test(file) ? "slide" : "page", page);

export function toggleLanguage() {
  language = localStorage.language = language === "ko" ? "en" : "ko";
}

export function translatePage() {
  document.documentElement.lang = language;
  for (const node of document.querySelectorAll("[data-text], [data-label]")) {
    const { text, label, placeholder } = node.dataset;
    if (text) node.textContent = t(text);
    if (label) node.ariaLabel = t(label);
    if (placeholder) node.placeholder = t(placeholder);
    else if (label) node.title = t(label);
  }
}
