package profitstars

import "strings"

// The vendor's names that more than one rule depends on. Several are both a
// status and an event.
const (
	none = "__NONE"

	sale   = "Sale"
	credit = "Credit"
	refund = "Refund"

	success   = "Success"
	duplicate = "Duplicate_Transaction"

	approved         = "Approved"
	processed        = "Processed"
	declined         = "Declined"
	voided           = "Voided"
	collected        = "Collected"
	suspended        = "Suspended"
	awaitingApproval = "Awaiting_Approval"
	noticeOfChange   = "Notice_Of_Change"

	settled      = "Settled"
	chargedBack  = "Charged_Back"
	noSettlement = "No_Settlement_Needed"
)

// The enums that requests are checked against. An omitted one takes its first value.
var (
	paymentOrigins = strings.Fields(`Internet Telephone_IVR Telephone_Operator Signature_Original Signature_Faxed
		Corporate_Trade_Exchange Mailed_In Drop_Box Back_Office Retail__POS Bounced_Check Represented_Check
		Credit_Send Request_for_Payment Return_Request __NONE`)
	notificationMethods = strings.Fields(`Merchant_Notify Merchant_Recording Postcard Email`)
	accountTypes        = strings.Fields(`Checking Savings`)
	eventNames          = strings.Fields(`Approved Processed Originated Originated_SDACH Settled Settled_SDACH
		Collected Declined Voided Collection_Failed Returned_NSF Returned_Bad_Account Disputed Unauthorized Cleared
		Sent_To_Collection Represented Refunded Notice_Of_Change Held_For_Approval Suspended Processing_Error
		Research_Complete Research_Failed Resolved Captured Reversed Edited Other_Check21_Returns
		Tax_Amount_Withheld Third_Party_Funded Virtual_Card_Requested __NONE`)
)

var displayNames = strings.NewReplacer("Originated_Settlement", "Originated / Settlement", "__", " / ", "_", " ")

// spell writes an enum value as the event report does.
func (w Switches) spell(value string) string {
	if w.EnumNames {
		return value
	}
	return displayNames.Replace(value)
}
