/* Each copy that is loaded consumes one pointer of the loader's static TLS. */
void **get_tls_address(void);

static _Thread_local void *tls_variable __attribute__((tls_model("initial-exec")));

void **get_tls_address(void)
{
    return &tls_variable;
}
