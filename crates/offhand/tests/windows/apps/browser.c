/* Stands in for Chromium, which has no build that can be tested here: it speaks as much of DevTools as a script takes, on
 * its descriptors 3 and 4, and ends as they close. A script's value is its length. usage: browser FLAG... LOG */
#include "app.h"

#include <io.h>
#include <stdlib.h>
#include <string.h>

static void answer(const char *message) {
  char result[128] = "{}", reply[256];
  const char *source = strstr(message, "\"expression\":\"");
  if (strstr(message, "Target.getTargets")) strcpy(result, "{\"targetInfos\":[{\"type\":\"page\",\"targetId\":\"T\"}]}");
  if (strstr(message, "Target.attachToTarget")) strcpy(result, "{\"sessionId\":\"S\"}");
  if (source && !strstr(source, "password")) {
    int length = strcspn(source + 14, "\"");
    record("script", ",\"length\":%d", length);
    sprintf(result, "{\"result\":{\"value\":%d}}", length);
  }
  _write(4, reply, sprintf(reply, "{\"id\":%d,\"result\":%s}", atoi(strstr(message, "\"id\":") + 5), result) + 1);
}

static DWORD WINAPI serve(void *unused) {
  static char message[1 << 20];
  for (int length = 0, count; (count = _read(3, message + length, sizeof message - length)) > 0;) {
    length += count;
    if (message[length - 1]) continue;
    answer(message);
    length = 0;
  }
  ExitProcess(3);
}

int WINAPI wWinMain(HINSTANCE instance, HINSTANCE previous, wchar_t *line, int show) {
  if (__argc < 2) return 2;
  log_path = __wargv[__argc - 1];
  if (wcsstr(line, L"--remote-debugging-pipe")) CreateThread(NULL, 0, serve, NULL, 0, NULL);
  const wchar_t *kind = define_class(L"Chrome_WidgetWin_1", DefWindowProcW, GetStockObject(WHITE_BRUSH));
  HWND window = CreateWindowW(kind, L"Page", WS_OVERLAPPEDWINDOW, 40, 40, 300, 200, NULL, NULL, NULL, NULL);
  add(window, L"Static", L"A page", 0, -1, 10, 10, 100, 16);
  return run(window, NULL);
}
