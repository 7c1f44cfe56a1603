/* What the test apps share. Each real effect is appended to the file that their first argument names, as a JSON line. */
#define COBJMACROS
#include <windows.h>

#include <commctrl.h>
#include <stdio.h>
#include <wchar.h>

static const wchar_t *log_path;

/* A text as a JSON string. The result stays valid for eight calls. */
static inline const char *json(const wchar_t *text) {
  static char ring[8][4096];
  static int next;
  char *start = ring[next++ % 8], *out = start;
  *out++ = '"';
  for (; *text && out < start + 4000; text++) {
    if (*text != L'\r') out += sprintf(out, "\\u%04x", (unsigned)*text);
  }
  sprintf(out, "\"");
  return start;
}

static inline const char *json_of(HWND control) {
  wchar_t text[600];
  GetWindowTextW(control, text, ARRAYSIZE(text));
  return json(text);
}

/* `fields` begins with a comma unless it is empty. */
static inline void record(const char *event, const char *fields, ...) {
  char line[32768];
  va_list values;
  DWORD written;
  int length = sprintf(line, "{\"event\":\"%s\"", event);
  va_start(values, fields);
  length += vsprintf(line + length, fields, values);
  va_end(values);
  length += sprintf(line + length, "}\n");
  HANDLE log = CreateFileW(log_path, FILE_APPEND_DATA, FILE_SHARE_READ | FILE_SHARE_WRITE, NULL, OPEN_ALWAYS, 0, NULL);
  WriteFile(log, line, length, &written, NULL);
  CloseHandle(log);
}

static inline HWND add(HWND parent, const wchar_t *kind, const wchar_t *text, DWORD style, int id, int x, int y, int width,
                       int height) {
  HWND control = CreateWindowW(kind, text, WS_CHILD | WS_VISIBLE | style, x, y, width, height, parent, (HMENU)(INT_PTR)id,
                               NULL, NULL);
  SendMessageW(control, WM_SETFONT, (WPARAM)GetStockObject(DEFAULT_GUI_FONT), 0);
  return control;
}

static inline const wchar_t *define_class(const wchar_t *name, WNDPROC procedure, HBRUSH background) {
  WNDCLASSW kind = {.style = CS_DBLCLKS, .lpfnWndProc = procedure, .hbrBackground = background, .lpszClassName = name};
  kind.hCursor = LoadCursor(NULL, IDC_ARROW);
  RegisterClassW(&kind);
  return name;
}

static inline void add_column(HWND list, int index, const wchar_t *title) {
  LVCOLUMNW column = {.mask = LVCF_TEXT | LVCF_WIDTH, .cx = 95, .pszText = (wchar_t *)title};
  SendMessageW(list, LVM_INSERTCOLUMNW, index, (LPARAM)&column);
}

static inline int run(HWND window, HACCEL keys) {
  MSG message;
  ShowWindow(window, SW_SHOWDEFAULT);
  UpdateWindow(window);
  record("ready", "");
  while (GetMessageW(&message, NULL, 0, 0) > 0) {
    if (keys && TranslateAcceleratorW(window, keys, &message)) continue;
    if (IsDialogMessageW(window, &message)) continue;
    TranslateMessage(&message);
    DispatchMessageW(&message);
  }
  return 0;
}
