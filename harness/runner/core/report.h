/* Set-up of the channel that sgs_emit() writes to. */
#ifndef SGS_REPORT_H
#define SGS_REPORT_H

void sgs_report_open(int descriptor);

#endif
